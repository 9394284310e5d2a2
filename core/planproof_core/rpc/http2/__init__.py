"""gRPC's wire protocol for a server, on nghttp2 through its binding ngh2.

grpcio's own servers hand a process its calls in the order that they came, and say nothing of their connections. One
client's burst would hold up every other's turns. Here each connection is read at its own pace: see pace.py.
"""
