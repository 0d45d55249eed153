import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Offer } from "../types.ts";
import { adoptToken } from "./client.ts";
import { useGet } from "./hooks.ts";
import { When } from "./parts.tsx";
import { currentRoute, link } from "./route.ts";
import { CaptureView } from "./views/capture.tsx";
import { ClusterView } from "./views/cluster.tsx";
import { DatasetView } from "./views/dataset.tsx";
import { HomeView } from "./views/home.tsx";
import { JobsView, JobView } from "./views/jobs.tsx";

const SECTIONS = { data: "Data", jobs: "Jobs", cluster: "Cluster" };

function viewOf([section, name, command, job]: readonly string[], offer: Offer): VNode {
  if (section === "cluster") return <ClusterView />;
  if (section === "jobs") return name ? <JobView id={name} /> : <JobsView />;
  if (section === "uploads" && name) return <CaptureView key={name} id={name} offer={offer} />;
  if (section !== "datasets" || !name) return <HomeView offer={offer} />;
  return <DatasetView key={name} name={name} command={command} jobId={job} offer={offer} />;
}

function App(): VNode {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    addEventListener("hashchange", () => (adoptToken() ? location.reload() : setRoute(currentRoute())));
  }, []);
  const offer = useGet<Offer>("commands");
  const current = Object.hasOwn(SECTIONS, route[0]) ? route[0] : "data";
  return (
    <>
      <header>
        <span class="brand">
          <img src="icon.svg" alt="" /> Tutti
        </span>
        <nav class="tabs" aria-label="Sections">
          {Object.entries(SECTIONS).map(([section, title]) => (
            <a key={section} href={link(section)} aria-current={section === current && "page"}>
              {title}
            </a>
          ))}
        </nav>
      </header>
      <main>
        <When loaded={offer}>{(value) => viewOf(route, value)}</When>
      </main>
    </>
  );
}

adoptToken();
render(<App />, document.body);
