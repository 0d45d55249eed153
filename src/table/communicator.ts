export type Communicator = { readonly rank: number; readonly size: number };
