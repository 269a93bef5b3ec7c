export { chatHandler } from "./handler.js";
export type { ChatMessage, ChatStep } from "./message.js";
export type { ChatOptions } from "./options.js";
