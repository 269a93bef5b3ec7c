export { chatHandler } from "./handler.js";
export type { ChatMessage, ChatStep } from "./message.js";
export type { ChatOptions, ChatRunOptions } from "./options.js";
