// Runs one stage of the week in one set-up, and prints the last reply for each document, in order.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { week } from "./week.js";

const { subject, setUp, stage, url, file, resumed } = JSON.parse(process.argv[2]);
const model = createOpenAICompatible({ name: "loopback", baseURL: url })("model");
const setUps = await import(`../${subject}.js`);
const job = { ...week.find(({ name }) => name === stage), model, file, resumed };
console.log(JSON.stringify(await setUps[setUp](job)));
