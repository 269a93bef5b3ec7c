/** Whether `id` is like `pattern`, in which `*` stands for any text. */
export function matches(pattern: string, id: string): boolean {
  const [first = "", ...inner] = pattern.split("*");
  const last = inner.pop();
  if (last === undefined) return id === pattern;
  if (!id.startsWith(first)) return false;
  let at = first.length;
  for (const part of inner) {
    at = id.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return id.length - last.length >= at && id.endsWith(last);
}
