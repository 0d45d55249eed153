import type { VNode } from "preact";
import type { Dataset, Offer } from "../../types.ts";
import { pathOf } from "../client.ts";
import { counted, sizeInBytes } from "../format.ts";
import { useGet } from "../hooks.ts";
import { Title, When } from "../parts.tsx";
import { link } from "../route.ts";
import { TOOLS, toolOf } from "../tools.ts";
import { Columns } from "./columns.tsx";
import { Workbench } from "./workbench.tsx";

interface DatasetProps {
  readonly name: string;
  readonly command?: string;
  readonly jobId?: string;
  readonly offer: Offer;
}

export function DatasetView({ name, command = "", jobId, offer }: DatasetProps): VNode {
  const tool = toolOf(command);
  return (
    <When loaded={useGet<Dataset>(pathOf("datasets", name))}>
      {(dataset) => (
        <>
          <Title text={name}>
            {counted(dataset.rows, "row")} · {counted(dataset.columns.length, "column")} · {sizeInBytes(dataset.bytes)}
          </Title>
          <nav class="tabs" aria-label="Tools">
            <a href={link("datasets", name)} aria-current={!tool && "page"}>
              Columns
            </a>
            {TOOLS.map((each) => (
              <a
                key={each.title}
                href={link("datasets", name, each.commands[0])}
                aria-current={each === tool && "page"}
              >
                {each.title}
              </a>
            ))}
          </nav>
          {tool ? (
            <Workbench key={tool.title} {...{ dataset, tool, command, jobId, offer }} />
          ) : (
            <Columns dataset={dataset} />
          )}
        </>
      )}
    </When>
  );
}
