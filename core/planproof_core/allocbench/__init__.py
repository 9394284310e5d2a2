"""AllocBench's pure rules: requests, policies and what a policy makes of a request."""
