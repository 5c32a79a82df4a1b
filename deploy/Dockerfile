# A shared gateway. From the top of the repository: docker build -f deploy/Dockerfile .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# A gateway indexes no code, so it does without the C grammars.
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /outrigger ./cmd/outrigger && mkdir /state

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /outrigger /usr/local/bin/outrigger
COPY --from=build --chown=nonroot:nonroot /state /state
ENV OUTRIGGER_HOME=/state
EXPOSE 8942
ENTRYPOINT ["outrigger"]
CMD ["serve"]
