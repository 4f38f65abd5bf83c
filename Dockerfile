# The bundle is the same for every platform, so it is built once, with no emulation.
FROM --platform=$BUILDPLATFORM node:24-alpine AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build

FROM node:24-alpine
# The bundle has no dependencies.
COPY --from=build /source/dist/bin /evenkeel
USER 1000:1000
# The operator mostly waits, so these trade peak speed for memory.
ENTRYPOINT ["node", "--optimize-for-size", "--no-incremental-marking", "--no-opt", "--no-sparkplug", "--single-threaded", "--heap-growing-percent=10", "--max-old-space-size=350", "/evenkeel/evenkeel.js"]
CMD ["--help"]
