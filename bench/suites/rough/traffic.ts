// Made-up network connections in the shape of KDD Cup 1999: its 41 attributes with ranges like theirs, its 23 classes in
// their proportions, two floods that repeat few rows very often, and small attacks that look much like normal traffic.
import type { Random } from "../../frame/index.ts";

type Cells = (string | number)[];

export const HEADER = `duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
  num_failed_logins logged_in num_compromised root_shell su_attempted num_root num_file_creations num_shells
  num_access_files num_outbound_cmds is_host_login is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate
  srv_rerror_rate same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate
  dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate dst_host_serror_rate
  dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate label`.split(/\s+/);

const SMALL_ATTACKS = `satan ipsweep portsweep nmap back warezclient teardrop pod guess_passwd buffer_overflow land
  warezmaster imap rootkit loadmodule ftp_write multihop phf perl spy`.split(/\s+/);
const SERVICES = ["http", "smtp", "private", "domain_u", "other", "ftp_data", "eco_i", "ecr_i", "finger", "telnet"];
const FLAGS = ["SF", "REJ", "S0", "RSTO", "RSTR", "S1", "S2", "S3", "SH", "OTH", "RSTOS0"];
const RATES = Array.from({ length: 101 }, (_, percent) => (percent / 100).toFixed(2));
const CONTENT_RANGES = [1, 3, 5, 30, 5, 1, 90, 1, 2, 90, 40, 2, 9, 0, 1, 1];
const LOGGED_IN = 5;

const rate = (share: number): string => RATES[Math.round(100 * Math.min(1, share))];
const service = (index: number): string => SERVICES[index] ?? `port_${index}`;

export class Traffic {
  constructor(private readonly random: Random) {}

  /** A row of the usual mix. About a fifth of 4.9 million are distinct. */
  mixed(): Cells {
    const share = this.random();
    if (share < 0.573) return this.smurf();
    if (share < 0.792) return this.neptune();
    return share < 0.991 ? this.normal() : this.smallAttack();
  }

  /** A row of a mix in which hardly two are equal, and the classes are evenly interleaved. */
  varied(): Cells {
    const cells = this.normal(true);
    if (this.random() < 0.5) cells[41] = `${SMALL_ATTACKS[this.below(SMALL_ATTACKS.length)]}.`;
    return cells;
  }

  private below(limit: number): number {
    return Math.floor(limit * this.random());
  }

  /** From 0 to `most`, and mostly small. */
  private skewed(most: number, power: number = 1): number {
    return Math.floor((most + 2) ** (this.random() ** power)) - 1;
  }

  private rarely(chance: number, most: number): number {
    return this.random() < chance ? this.skewed(most) : 0;
  }

  private smurf(): Cells {
    const count = 511 - this.rarely(0.2, 400);
    const hosts = 255 - this.rarely(0.002, 250);
    const same = rate(hosts / 255);
    const bytes = this.random() < 0.8 ? 1032 : 520;
    const [none, all] = [RATES[0], RATES[100]];
    const recent = [count, count, none, none, none, none, all, none, none];
    const byHost = [255, hosts, same, none, same, none, none, none, none, none];
    return [0, "icmp", "ecr_i", "SF", bytes, 0, ...CONTENT_RANGES.map(() => 0), ...recent, ...byHost, "smurf."];
  }

  private neptune(): Cells {
    const refused = this.random() < 0.19;
    const [synErrors, rejections] = refused ? [RATES[0], RATES[100]] : [RATES[100], RATES[0]];
    const [count, sameService] = [100 + this.below(200), 1 + this.below(20)];
    const hosts = this.random() < 0.75 ? sameService : 1 + this.below(20);
    const name = this.random() < 0.94 ? "private" : service(this.below(70));
    const errors = [synErrors, synErrors, rejections, rejections];
    const recent = [count, sameService, ...errors, rate(sameService / count), RATES[5 + this.below(3)], RATES[0]];
    const byHost = [255, hosts, rate(hosts / 255), RATES[6 + this.below(2)], RATES[0], RATES[0], ...errors];
    return [
      0,
      "tcp",
      name,
      refused ? "REJ" : "S0",
      0,
      0,
      ...CONTENT_RANGES.map(() => 0),
      ...recent,
      ...byHost,
      "neptune.",
    ];
  }

  private normal(alwaysVaried: boolean = false): Cells {
    const kind = this.random() < 0.62 ? 0 : this.skewed(69, 1.3);
    const protocol = kind === 2 || kind === 3 ? "udp" : kind === 6 || kind === 7 ? "icmp" : "tcp";
    const flag = this.rarely(0.08, 10);
    const isShort = !alwaysVaried && (flag > 0 || protocol !== "tcp");
    const sent = isShort ? (flag > 0 ? 0 : 30 + this.below(16)) : 140 + this.below(220) + this.rarely(0.25, 9000);
    const received = isShort ? sent : 100 + this.skewed(24_000, 0.4);
    const content = CONTENT_RANGES.map((most, i) => (i === LOGGED_IN ? Number(!isShort) : this.rarely(0.003, most)));
    const count = 1 + this.skewed(isShort ? 3 : 30) + this.rarely(0.01, 480);
    const [hosts, sameService] = [0.35, 0.65].map((full) => (this.random() < full ? 255 : this.below(255)));
    const errors = (): string[] => [0, 0, flag, flag].map((failed) => RATES[failed > 0 ? 100 : this.rarely(0.01, 100)]);
    const other = this.rarely(0.03, 100);
    const recent = [
      count,
      count + this.rarely(0.3, 20),
      ...errors(),
      RATES[100 - other],
      RATES[other],
      RATES[this.rarely(0.35, 100)],
    ];
    const spread = [
      rate(sameService / 255),
      RATES[this.rarely(0.3, 100)],
      rate(1 / (1 + hosts)),
      RATES[this.rarely(0.5, 12)],
    ];
    const head = [this.rarely(0.1, 12_000), protocol, service(kind), FLAGS[flag], sent, received];
    return [...head, ...content, ...recent, hosts, sameService, ...spread, ...errors(), "normal."];
  }

  /** Borrows a row of a large class and changes up to three cells, so that a gap or two can hide the difference. */
  private smallAttack(): Cells {
    const attack = Math.min(Math.floor(-3 * Math.log(1 - this.random())), SMALL_ATTACKS.length - 1);
    const cells = attack % 4 === 0 ? this.neptune() : this.normal();
    if (this.random() < 0.9) cells[3] = FLAGS[1 + (attack % 10)];
    if (this.random() < 0.9) cells[22] = 1 + this.skewed(510);
    if (this.random() < 0.9) cells[34] = RATES[50 + this.below(51)];
    cells[41] = `${SMALL_ATTACKS[attack]}.`;
    return cells;
  }
}
