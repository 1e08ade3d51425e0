/** The API client as an entry point, so that the build can bundle and compress it separately. */
export * from "@anthropic-ai/sdk";
export { default } from "@anthropic-ai/sdk";
