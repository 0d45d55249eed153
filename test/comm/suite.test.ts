// The system tests have the other rank counts up to 8.
import { describeSuite } from "./suite.ts";

describeSuite("auto", [1, 2, 3, 5]);
describeSuite("zeromq", [2, 4]);
