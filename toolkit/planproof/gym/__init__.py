"""Gauntlet as Gymnasium environments. Importing this registers them."""

from planproof.extras import require

require("gymnasium", "gym")

import gymnasium  # noqa: E402

from planproof.gym.text import TextEnv  # noqa: E402
from planproof.gym.typed import TypedEnv  # noqa: E402

__all__ = ["TextEnv", "TypedEnv"]

gymnasium.register("planproof/Gauntlet-v0", "planproof.gym:TextEnv")
gymnasium.register("planproof/GauntletTyped-v0", "planproof.gym:TypedEnv")
gymnasium.register(
    "planproof/GauntletDispatch-v0",
    "planproof.gym.dispatch:DispatchEnv",
    vector_entry_point="planproof.gym.dispatch:DispatchVectorEnv",
)
