# docker build --build-arg VERSION=v0.1.0 -t pencil .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath \
      -ldflags "-s -w -X $(go list -m)/internal/base/version.release=$VERSION" -o /out/pencil ./cmd/pencil \
 && mkdir -m 700 /out/data && mkdir -m 1777 /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /out/ /
USER 65532:65532
ENV PENCIL_DATA=/data PENCIL_LISTEN=:8443
VOLUME /data
EXPOSE 8443
ENTRYPOINT ["/pencil"]
CMD ["serve"]
