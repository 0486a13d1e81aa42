"""Ready-made opponents. The searches run in C and know the objective."""

from expanded_othello.agents.base import BaseAgent
from expanded_othello.agents.mcts import MCTSAgent, TextbookMCTSAgent
from expanded_othello.agents.minimax import MinimaxAgent
from expanded_othello.agents.random import RandomAgent

__all__ = ["BaseAgent", "MCTSAgent", "MinimaxAgent", "RandomAgent", "TextbookMCTSAgent"]
