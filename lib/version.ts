/** The kit's version; `deno task version` sets it. */
export const VERSION = "0.1.0";
