"""A typed client for each contract: dataclasses in and out, protobuf on the wire."""
