import { init } from "tutti";

const comm = await init();
await comm.barrier();
