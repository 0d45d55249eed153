import { type PlotOptions, plot } from "@observablehq/plot";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Scroller } from "../parts.tsx";

interface ChartProps {
  readonly label: string;
  /** On a narrower screen it scrolls. */
  readonly leastWidth: number;
  readonly options: PlotOptions;
}

/** Drawn anew for each width, so that its text keeps its size. */
export function Chart({ label, leastWidth, options }: ChartProps): VNode {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current!;
    let drawn = 0;
    const draw = (): void => {
      if (drawn === element.clientWidth) return;
      drawn = element.clientWidth;
      element.replaceChildren(plot({ ...options, width: drawn, style: { fontSize: "12px" } }));
    };
    draw();
    const observer = new ResizeObserver(() => requestAnimationFrame(draw));
    observer.observe(element);
    return () => observer.disconnect();
  }, [options]);
  return (
    <Scroller label={label}>
      <div ref={box} class="chart" role="img" aria-label={label} style={{ minWidth: `${leastWidth}px` }} />
    </Scroller>
  );
}
