import sys

from threadhost.demo.agent import Agent
from threadhost.demo.link import Link

link = Link(sys.stdout.buffer)
link.serve(sys.stdin.buffer, Agent(link))
