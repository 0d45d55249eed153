// The rank counts that `npm test` has no time for.
import { describeSuite } from "../comm/suite.ts";

describeSuite("auto", [4, 8]);
describeSuite("zeromq", [1, 3, 5, 8]);
