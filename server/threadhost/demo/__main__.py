import sys

from threadhost.demo.agent import DemoAgent
from threadhost.demo.link import DemoPeer

link = DemoPeer(sys.stdout.buffer)
link.serve(sys.stdin.buffer, DemoAgent(link))
