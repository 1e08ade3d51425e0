/** The API client, as an entry point for the build, which packs it apart. */
export * from "@anthropic-ai/sdk";
export { default } from "@anthropic-ai/sdk";
