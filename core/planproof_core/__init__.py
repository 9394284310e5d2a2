"""The rules of both benchmarks, the generated stubs and the gRPC plumbing that the services share."""
