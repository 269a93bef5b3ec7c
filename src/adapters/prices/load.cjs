// Not an import: a static one slows every start, and `usage()` cannot wait for a dynamic one.
// CommonJS, because a bundler follows only a literal `require`.
let loaded;

exports.catalogue = () => (loaded ??= require("@pydantic/genai-prices"));
