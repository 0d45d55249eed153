import { pathOf } from "./client.ts";

export function link(...parts: string[]): string {
  return `#/${pathOf(...parts)}`;
}

export function go(...parts: string[]): void {
  location.hash = link(...parts);
}

export function currentRoute(): string[] {
  return location.hash.split("/").slice(1).filter(Boolean).map(decodeURIComponent);
}
