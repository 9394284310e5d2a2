"""Small submissions, written in a test."""

from textwrap import dedent, indent

from planproof_allocator_verifier.run import run
from planproof_allocator_verifier.submission import File
from planproof_allocator_verifier.task import Limits


def solver(body):
    source = "import json, os, socket, sys, threading, time\ndef solve(request):\n" + indent(dedent(body), "    ")
    return (File("solve.py", source.encode()),)


def call(sandbox, body, request=None, **limits):
    return run(sandbox, solver(body), request or {"demand": []}, Limits(**limits))
