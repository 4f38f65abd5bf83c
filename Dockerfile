FROM node:24-alpine AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build

FROM node:24-alpine
# The bundle has no dependencies.
COPY --from=build /source/dist/bin /evenkeel
USER 1000:1000
# A small young generation, and a collector that favours memory over speed.
ENTRYPOINT ["node", "--optimize-for-size", "--max-semi-space-size=2", "/evenkeel/evenkeel.js"]
CMD ["--help"]
