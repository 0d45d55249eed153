import { quote } from "shlex";
import { type StarterOrders, starter } from "./starter.ts";

export interface RemotePaths {
  /** Node's path on the hosts. By default it is looked for. */
  readonly remoteNode?: string;
  readonly remoteCache?: string;
}

/** Where installers put Node without telling ssh, whose commands skip the part of `.bashrc` that would. */
const USUAL_PLACES = [
  `"$nvm"/${process.version}/bin/node`,
  quote(process.execPath),
  `"$nvm"/*/bin/node`,
  `"$data"/fnm/node-versions/*/installation/bin/node`,
  `"$data"/mise/installs/node/*/bin/node`,
  "~/.volta/tools/image/node/*/bin/node",
  "~/.asdf/installs/nodejs/*/bin/node",
  "~/.local/bin/node ~/n/bin/node ~/mini*/bin/node",
  "/usr/local/bin/node /opt/homebrew/bin/node /opt/node*/bin/node /snap/bin/node",
];

/** The `engines` of package.json, as shell patterns. */
const SUPPORTED_VERSIONS =
  "v20.19.* | v20.[2-9][0-9].* | v22.1[2-9].* | v22.[2-9][0-9].* | v2[3-9].* | v[3-9][0-9].* | v[1-9][0-9][0-9].*";

/** The POSIX shell script that finds Node on a host and hands it the starter. */
export function startScript(orders: Omit<StarterOrders, "cache">, { remoteNode, remoteCache }: RemotePaths): string {
  const program = `(${starter})({ ...${JSON.stringify(orders)}, cache: process.argv[1] }, require, (url) => import(url))`;
  const cache = remoteCache === undefined ? `"\${XDG_CACHE_HOME:-$HOME/.cache}"/tutti` : remotePath(remoteCache);
  const search =
    remoteNode === undefined
      ? `for node in node ${USUAL_PLACES.join(" ")}; do try "$node"; done
try "$("$SHELL" -lc 'command -v node' 2>/dev/null </dev/null | tail -n 1)"`
      : `try ${remotePath(remoteNode)}`;
  // The braces make the shell read all of it before it runs any.
  return `{
nvm=\${NVM_DIR:-$HOME/.nvm}/versions/node data=\${XDG_DATA_HOME:-$HOME/.local/share} old=
try() {
  version=$("$1" -v 2>/dev/null </dev/null)
  case $version in
    ${SUPPORTED_VERSIONS})
      case $1 in /*) PATH=\${1%/*}:$PATH ;; esac
      exec "$1" -e ${quote(program)} ${cache}/parcels-1 3<&0 ;;
    v*) old=$version ;;
  esac
}
${search}
printf '\\n%s{"type":"no-node","detail":"%s"}\\n' ${quote(orders.marker)} "$old"
exit 127
}
`;
}

function remotePath(path: string): string {
  return path.startsWith("~/") ? `~/${quote(path.slice(2))}` : quote(path);
}
