// Finds the Mersenne primes, 2^p - 1. The tests differ a thousandfold in length, so equal blocks would leave most ranks
// idle. `map` deals each one to whichever rank is free.
//   tutti run examples/task-farm.ts [LARGEST_EXPONENT]
import { init } from "tutti";
import { map } from "tutti/parallel";

/** The Lucas-Lehmer test, for odd exponents. */
function isMersennePrime(exponent: number): boolean {
  const mersenne = 2n ** BigInt(exponent) - 1n;
  let term = 4n;
  for (let i = 2; i < exponent; i++) term = (term * term - 2n) % mersenne;
  return term === 0n;
}

const comm = await init();
const largest = Number(process.argv[2] ?? 1300);
const exponents = Array.from({ length: (largest - 1) / 2 }, (_, i) => 3 + 2 * i);

// Only rank 0 gets the results, in the order of the tasks.
const isPrime = await map(comm, exponents, isMersennePrime);
if (isPrime) console.log(`2^p - 1 is prime for the odd p = ${exponents.filter((_, i) => isPrime[i]).join(", ")}`);
