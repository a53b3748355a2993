"""100 threads at 20 chunks a second with 10 clients, against 100 agents read directly."""

import time

from benchmarks.clients import AcpClient, LspClient, delays_ms, prompt
from benchmarks.measuring import RUNS, compare, peak_mb, percentile, report, scratch_host

THREADS = 100
CLIENTS = 10
PERIOD = 0.05
STREAM = ["stamps", 160, PERIOD]


def floor_p99(agents: list[AcpClient]) -> float:
    replies = []
    for agent in agents:
        replies.append(agent.start_playing(STREAM))
        time.sleep(PERIOD / 10)
    for reply in replies:
        reply.get(timeout=600)
    return percentile([delay for agent in agents for delay in delays_ms(agent.arrivals)], 0.99)


def host_p99(clients: list[LspClient], threads: list[str], followed: int) -> float:
    for client in clients:
        client.arrivals = []
    for thread in threads:
        clients[0].begin("threadhost/turn/start", {"threadId": thread, "prompt": prompt(STREAM)})
        time.sleep(PERIOD / 10)
    assert {client.endings.get(timeout=600) for client in clients for _ in range(followed)} == {"completed"}
    delays = [delay for client in clients for delay in delays_ms(client.arrivals)]
    assert len(delays) == CLIENTS * followed * STREAM[1], "chunks were lost or repeated"
    return percentile(delays, 0.99)


def started_thread(client: LspClient) -> str:
    thread = client.call("threadhost/thread/create", {})["thread"]["id"]
    client.call("threadhost/thread/prepare", {"threadId": thread, "wait": True})
    return str(thread)


def main() -> None:
    with scratch_host() as host:
        # Or most agents would be released between runs, and their starts would take both cores.
        host.configure(f"[limits]\nlive_agents = {THREADS}")
        agents = [AcpClient.of_agent_alone(host) for _ in range(THREADS)]
        clients = [LspClient(host) for _ in range(CLIENTS)]
        threads = [started_thread(clients[0]) for _ in range(THREADS)]
        for followed in (THREADS // CLIENTS, THREADS):
            for number, client in enumerate(clients):
                for thread in threads if followed == THREADS else threads[number::CLIENTS]:
                    client.watch(thread)
            pairs = [(host_p99(clients, threads, followed), floor_p99(agents)) for _ in range(RUNS)]
            compare(f"p99 delay, each client on {followed} of 100 threads", pairs, 50)
        report("Host's peak memory under that load", peak_mb(host.pid()), 150, "MB")
