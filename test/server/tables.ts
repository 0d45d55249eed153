import { seededRandom } from "../../bench/frame/data.ts";

const TOWNS = ["Harbour", "Garden", "Station", "Castle", "Market", "River", "Hill", "Park"];

/** Made-up hotels, with gaps, a code that looks like a number, a class to predict and a season to group. */
export function hotels(count: number, seed = "hotels") {
  const random = seededRandom(seed);
  const below = (limit: number) => Math.floor(limit * random());
  const day = (number: number) => new Date(Date.UTC(2026, 0, number)).toISOString().slice(0, 10);
  const rows = Array.from({ length: count }, (_, row) => {
    const stars = 1 + below(5);
    const price = 30 + 22 * stars + below(90);
    const opens = 1 + below(300);
    return {
      name: `${TOWNS[below(TOWNS.length)]} ${row + 1}`,
      zone: 100 + below(4),
      price,
      distance: random() < 0.04 ? "" : (1 + below(120)) / 10,
      stars,
      rating: random() < 0.06 ? "" : (45 + 5 * stars + below(30)) / 10,
      noise: 25 + below(45),
      opens: day(opens),
      closes: day(opens + 3 + below(40)),
      kind: price + below(30) < 125 ? "budget" : stars > 3 ? "luxury" : "family",
    };
  });
  const csv = `${[Object.keys(rows[0]), ...rows.map(Object.values)].join("\n")}\n`;
  return { rows, csv };
}
