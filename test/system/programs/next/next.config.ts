export default {
  cacheComponents: true,
  partialPrefetching: true,
  // Only to shorten the build.
  experimental: {
    turbopackFileSystemCacheForBuild: false,
    turbopackMinify: false,
    turbopackSourceMaps: false,
  },
};
