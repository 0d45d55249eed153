import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Progress } from "../../session/residents.ts";
import type { Upload } from "../types.ts";
import { answerOf, credentials, NO_ANSWER } from "./client.ts";

const BLOCK_BYTES = 4 * 2 ** 20;

type OnProgress = (progress: Progress) => void;

/** The browser's own digest takes only a whole file, in memory, and only over HTTPS or loopback. */
async function checksumOf(file: File, onProgress: OnProgress, signal: AbortSignal): Promise<string> {
  const hash = sha256.create();
  for (let start = 0; start < file.size; start += BLOCK_BYTES) {
    signal.throwIfAborted();
    onProgress({ stage: "checking", fraction: start / file.size });
    hash.update(new Uint8Array(await file.slice(start, start + BLOCK_BYTES).arrayBuffer()));
  }
  return bytesToHex(hash.digest());
}

export async function sendFile(file: File, onProgress: OnProgress, signal: AbortSignal): Promise<Upload> {
  const query = new URLSearchParams({ name: file.name, sha256: await checksumOf(file, onProgress, signal) });
  signal.throwIfAborted();
  // Unlike fetch, it tells how much has been sent.
  const request = new XMLHttpRequest();
  request.open("POST", `api/uploads?${query}`);
  for (const [name, value] of Object.entries(credentials())) request.setRequestHeader(name, value);
  request.upload.onprogress = ({ loaded }): void => onProgress({ stage: "sending", fraction: loaded / file.size });
  signal.addEventListener("abort", () => request.abort());
  request.send(file);
  await new Promise((resolve) => request.addEventListener("loadend", resolve));
  signal.throwIfAborted();
  if (request.status === 0) throw new Error(NO_ANSWER);
  return answerOf(request.status, request.responseText);
}
