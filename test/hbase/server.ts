// A real standalone HBase and its REST gateways, from the jars that pom.xml names. Every port is on loopback.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const run = promisify(execFile);
const LOOPBACK = "127.0.0.1";
const START_MS = 240_000;
const OPENED = ["java.lang", "java.lang.reflect", "java.nio", "java.util", "java.util.concurrent", "sun.nio.ch"];
const JAVA_OPTIONS = [
  ...[...OPENED, "jdk.internal.ref", "jdk.internal.misc"].map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
  "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
  "-Djava.net.preferIPv4Stack=true",
  "-XX:+UseSerialGC",
  "-XX:TieredStopAtLevel=1",
  "-Xmx2g",
];
const LOGGING = `log4j.rootLogger=INFO,out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.SimpleLayout`;

type Settings = Record<string, string | number | boolean>;

async function freePort() {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** The class path. Maven downloads only what its local repository lacks. */
async function fetchJars(folder: string) {
  const pom = fileURLToPath(new URL("pom.xml", import.meta.url));
  const list = join(folder, "classpath");
  const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath";
  await run("mvn", ["-B", "-q", "-f", pom, goal, `-Dmdep.outputFile=${list}`], {
    env: { ...process.env, MAVEN_OPTS: `-XX:TieredStopAtLevel=1 ${process.env.MAVEN_OPTS ?? ""}` },
  }).catch((error) => {
    throw new Error(`these tests need Java 17 and Maven, to fetch HBase: ${error.message}${error.stdout ?? ""}`);
  });
  return readFileSync(list, "utf8");
}

function startJava(folder: string, jars: string, settings: Settings, main: string) {
  mkdirSync(folder);
  const properties = Object.entries(settings).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
  );
  writeFileSync(join(folder, "hbase-site.xml"), `<configuration>${properties.join("\n")}</configuration>`);
  writeFileSync(join(folder, "log4j.properties"), LOGGING);
  const log = join(folder, "log");
  const output = openSync(log, "w");
  const child = spawn("java", [...JAVA_OPTIONS, `org.apache.hadoop.hbase.${main}`, "start"], {
    cwd: folder,
    env: { ...process.env, CLASSPATH: folder + delimiter + jars },
    stdio: ["ignore", output, output],
  });
  const ended = once(child, "exit");
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  return {
    pid: child.pid!,
    async until(isReady: () => Promise<boolean> | boolean) {
      for (const deadline = Date.now() + START_MS; !(await isReady()); await sleep(250)) {
        if (child.exitCode === null && Date.now() < deadline) continue;
        throw new Error(`${main} did not start:\n${readFileSync(log, "utf8").slice(-4000)}`);
      }
    },
    hasLogged: (text: string) => readFileSync(log, "utf8").includes(text),
    async kill() {
      kill();
      await ended;
    },
  };
}

function isListening(port: number) {
  const socket = connect(port, LOOPBACK);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

async function makeCertificate(folder: string) {
  const [store, certificate] = [join(folder, "gateway.p12"), join(folder, "gateway.pem")];
  const keytool = (...args: string[]) =>
    run("keytool", [...args, "-alias", "gateway", "-keystore", store, "-storepass", "for-tests"]);
  await keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost", "-ext", `san=ip:${LOOPBACK}`);
  await keytool("-exportcert", "-rfc", "-file", certificate);
  const settings = {
    "hbase.rest.ssl.enabled": true,
    "hbase.rest.ssl.keystore.store": store,
    "hbase.rest.ssl.keystore.type": "pkcs12",
    "hbase.rest.ssl.keystore.password": "for-tests",
    "hbase.rest.ssl.keystore.keypassword": "for-tests",
  };
  return { certificate, settings };
}

/** Starts HBase in `folder`, with one gateway for HTTP and one for HTTPS. */
export async function startHBase(folder: string) {
  const [jars, tls] = await Promise.all([fetchJars(folder), makeCertificate(folder)]);
  const common = {
    "hbase.tmp.dir": join(folder, "data"),
    "hadoop.tmp.dir": join(folder, "hadoop"),
    "hbase.unsafe.stream.capability.enforce": false,
    "hbase.wal.provider": "filesystem",
    "hbase.zookeeper.quorum": LOOPBACK,
    "hbase.zookeeper.property.clientPort": await freePort(),
    "hbase.zookeeper.property.clientPortAddress": LOOPBACK,
    "hbase.master.hostname": "localhost",
    "hbase.master.ipc.address": LOOPBACK,
    "hbase.master.port": 0,
    "hbase.master.info.port": -1,
    "hbase.master.wait.on.regionservers.maxtostart": 1,
    "hbase.unsafe.regionserver.hostname": "localhost",
    "hbase.regionserver.ipc.address": LOOPBACK,
    "hbase.regionserver.port": 0,
    "hbase.regionserver.info.port": -1,
    "hbase.rest.host": LOOPBACK,
    "hbase.rest.info.port": -1,
  };
  const startGateway = async (name: string, settings: Settings) => {
    const port = await freePort();
    const all = { ...common, ...settings, "hbase.rest.port": port };
    return { port, ...startJava(join(folder, name), jars, all, "rest.RESTServer") };
  };
  const master = startJava(join(folder, "master"), jars, common, "master.HMaster");
  const [plain, secure] = [await startGateway("plain", {}), await startGateway("secure", tls.settings)];
  const processes = [master, plain, secure];
  const stop = () => Promise.all(processes.map((each) => each.kill()));
  try {
    await master.until(() => master.hasLogged("Master has completed initialization"));
    for (const gateway of [plain, secure]) await gateway.until(() => isListening(gateway.port));
  } catch (error) {
    await stop();
    throw error;
  }
  return { plain, secure, certificate: tls.certificate, pids: processes.map(({ pid }) => pid), stop };
}
