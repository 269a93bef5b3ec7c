// CommonJS, because `lint` is synchronous and a bundler follows only a literal `require`. It lets
// a package be missing only if that call is directly inside a `try`.
exports.requirePeer = (name) => {
  try {
    const peer =
      name === "twitter-text" ? require("twitter-text") : require("sms-segments-calculator");
    // A bundler takes the ESM build of twitter-text, which has only a default export.
    return peer.default ?? peer;
  } catch (error) {
    return { error };
  }
};
