/** The model, with each stream held up before the word `word` until `passed` resolves. */
export function heldAt(word, passed, model) {
  async function doStream(options) {
    const transform = async (part, controller) => {
      if (part.type === "text-delta" && part.delta.trim() === word) await passed;
      controller.enqueue(part);
    };
    const { stream } = await model.doStream(options);
    return { stream: stream.pipeThrough(new TransformStream({ transform })) };
  }
  return { ...model, doStream };
}
