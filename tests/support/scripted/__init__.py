"""The parts of the agent that scripted_agent.py describes."""
