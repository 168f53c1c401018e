"""The two agents as torch modules, and the critic that only training uses."""

import torch
from torch import Tensor, nn
from transformers import AutoModel, GPT2Config, GPT2Model

from designer.policies.controller import OFFSETS, OUTPUTS
from designer.policies.observation import OBSERVATION_NAMES
from designer.policies.vocabulary import Vocabulary
from designer.situation import CONTEXT_NAMES
from modular_ec.grammar import LONGEST_WORKFLOW, MOST_BRANCHES

WIDTH = 64
LAYERS = 2
MASKED = -1e9

# Offsets are drawn with a narrow deviation, so unscaled their gradients would drown those of the choices.
_OFFSET_SCALE = 0.08
# Through GPT-2 alone, REINFORCE's few noisy steps teach Agent-1 one workflow for all problems.
_SHORTCUT_SCALE = 8.0


def _gpt2(positions: int) -> GPT2Model:
    config = GPT2Config(
        vocab_size=1,
        bos_token_id=0,
        eos_token_id=0,
        n_positions=positions,
        n_embd=WIDTH,
        n_layer=LAYERS,
        n_head=4,
        n_inner=2 * WIDTH,
        activation_function="relu",
        resid_pdrop=0.0,
        embd_pdrop=0.0,
        attn_pdrop=0.0,
        initializer_range=0.08,
        use_cache=False,
    )
    # Eager attention takes the mask as given, and exports to plain matrix products.
    return AutoModel.from_config(config, attn_implementation="eager")


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _silent_head(inputs: int, outputs: int) -> nn.Linear:
    head = nn.Linear(inputs, outputs)
    nn.init.zeros_(head.weight)
    nn.init.zeros_(head.bias)
    return head


class ModuleEmbedding(nn.Module):
    """The sum of vectors for a module's name, its role and, for a strategy set, its members' mean."""

    traits: Tensor

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        roles = sorted({entry["role"] for entry in vocabulary.entries.values()})
        traits = torch.eye(len(vocabulary), len(vocabulary) + len(roles))
        for token, entry in enumerate(vocabulary.entries.values(), 1):
            traits[token, len(vocabulary) + roles.index(entry["role"])] = 1.0
            for member in entry["members"]:
                traits[token, vocabulary.names.index(member)] = 1 / len(entry["members"])
        self.register_buffer("traits", traits, persistent=False)
        self.vectors = nn.Parameter(0.2 * torch.randn(traits.shape[1], WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        return nn.functional.embedding(tokens, self.traits @ self.vectors)


class Agent1(nn.Module):
    """context (B, C), tokens (B, T) → logits (B, T, V) for the token after each prefix, before masking."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.modules_in = ModuleEmbedding(vocabulary)
        self.context_in = _perceptron(len(CONTEXT_NAMES), WIDTH, WIDTH)
        self.body = _gpt2(LONGEST_WORKFLOW)
        self.head = _silent_head(WIDTH, len(vocabulary))
        self.shortcut = _silent_head(len(CONTEXT_NAMES), len(vocabulary))

    def forward(self, context: Tensor, tokens: Tensor) -> Tensor:
        embedded = self.modules_in(tokens) + self.context_in(context)[:, None, :]
        order = torch.arange(tokens.shape[1], device=tokens.device)
        causal = MASKED * (order[None, :] > order[:, None]).float()
        hidden = self.body(
            inputs_embeds=embedded, attention_mask=causal[None, None], position_ids=order[None, :]
        )
        return self.head(hidden.last_hidden_state) + self.shortcut(_SHORTCUT_SCALE * context)[:, None, :]


class Agent2(nn.Module):
    """A row of outputs for each module token. Tokens attend to all others; their position is their branch.

    context (B, C); tokens and branches (B, T); observation (B, T, F) → (B, T, OUTPUTS).
    """

    scales: Tensor

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.modules_in = ModuleEmbedding(vocabulary)
        self.context_in = nn.Linear(len(CONTEXT_NAMES), WIDTH)
        self.observation_in = nn.Linear(len(OBSERVATION_NAMES), WIDTH)
        self.body = _gpt2(MOST_BRANCHES)
        self.head = _silent_head(WIDTH, OUTPUTS)
        scales = torch.ones(OUTPUTS)
        scales[OFFSETS] = _OFFSET_SCALE
        self.register_buffer("scales", scales, persistent=False)

    def forward(self, context: Tensor, tokens: Tensor, branches: Tensor, observation: Tensor) -> Tensor:
        embedded = (
            self.modules_in(tokens) + self.observation_in(observation) + self.context_in(context)[:, None, :]
        )
        unmasked = embedded.new_zeros(1, 1, 1, tokens.shape[1])
        hidden = self.body(inputs_embeds=embedded, attention_mask=unmasked, position_ids=branches)
        return self.head(hidden.last_hidden_state) * self.scales


class Critic(nn.Module):
    """The return still to come. It also reads `hints`, which rest on the optimum and are closed to agents."""

    def __init__(self, vocabulary: Vocabulary, hints: int) -> None:
        super().__init__()
        self.modules_in = ModuleEmbedding(vocabulary)
        self.observation_in = nn.Linear(len(OBSERVATION_NAMES), WIDTH)
        self.hints_in = nn.Linear(hints, WIDTH)
        self.context_in = nn.Linear(len(CONTEXT_NAMES), WIDTH)
        self.per_token = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())
        self.head = nn.Sequential(
            nn.Linear(2 * WIDTH + hints, 2 * WIDTH), nn.ReLU(), _perceptron(2 * WIDTH, WIDTH, 1)
        )

    def forward(self, context: Tensor, tokens: Tensor, observation: Tensor, hints: Tensor) -> Tensor:
        common = self.context_in(context) + self.hints_in(hints)
        embedded = self.modules_in(tokens) + self.observation_in(observation) + common[:, None, :]
        hidden = self.per_token(embedded)
        return self.head(torch.cat([hidden.mean(1), hidden.amax(1), hints], dim=1)).squeeze(1)
