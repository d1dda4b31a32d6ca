"""The full-size model, with the names of a released checkpoint."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.models import resnet50
from torchvision.ops import FrozenBatchNorm2d, box_convert, generalized_box_iou_loss
from transformers import BertConfig, BertModel

WIDTH, SIDE = 256, 20
UNUSED = ("textmodel.bert.", "query_embed.")


def group(**children: nn.Module) -> nn.ModuleDict:
    return nn.ModuleDict(children)


def linears(*widths: int) -> nn.ModuleDict:
    return group(layers=nn.ModuleList(nn.Linear(a, b) for a, b in zip(widths, widths[1:], strict=False)))


def sine_positions() -> Tensor:
    """[1, N, D]"""
    angle = torch.arange(1, SIDE + 1) * 2 * math.pi / (SIDE + 1e-6)
    phase = angle[:, None] / 10000 ** (torch.arange(0, 128, 2) / 128)
    line = torch.stack([phase.sin(), phase.cos()], 2).flatten(1)
    return torch.cat([line[:, None].expand(-1, SIDE, -1), line[None].expand(SIDE, -1, -1)], 2).view(1, -1, WIDTH)


class EncoderLayer(nn.Module):
    def __init__(self, dropout: float, tuned: bool) -> None:
        super().__init__()
        self.self_attn = nn.MultiheadAttention(WIDTH, 8, dropout, batch_first=True)
        self.linear1, self.linear2 = nn.Linear(WIDTH, 2048), nn.Linear(2048, WIDTH)
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.drop, self.tuned = nn.Dropout(dropout), tuned

    def forward(self, x: Tensor, position: Tensor) -> Tensor:
        keys = x + position
        x = self.norm1(x + self.drop(self.self_attn(keys, keys, x, need_weights=not self.tuned)[0]))
        return self.norm2(x + self.drop(self.linear2(self.drop(self.linear1(x).relu()))))


def six_layers(dropout: float, tuned: bool) -> nn.ModuleDict:
    return group(encoder=group(layers=nn.ModuleList(EncoderLayer(dropout, tuned) for _ in range(6))))


def encode(stack: nn.ModuleDict, x: Tensor, position: Tensor) -> Tensor:
    for layer in stack.encoder.layers:
        x = layer(x, position)
    return x


class Disentangler(nn.Module):
    def __init__(self, dropout: float, tuned: bool) -> None:
        super().__init__()
        self.img2text_attn = nn.MultiheadAttention(WIDTH, 8, dropout, batch_first=True)
        self.text_proj, self.img_proj = linears(WIDTH, WIDTH), linears(WIDTH, WIDTH)
        self.norm_img, self.tuned = nn.LayerNorm(WIDTH), tuned
        self.tf_scale, self.tf_sigma = nn.Parameter(torch.ones(1)), nn.Parameter(torch.full([1], 0.5))

    def forward(self, visual: Tensor, words: Tensor, real: Tensor) -> Tensor:
        context = self.img2text_attn(visual, words, words, key_padding_mask=~real, need_weights=not self.tuned)[0]
        agreement = F.cosine_similarity(self.text_proj.layers[0](context), self.img_proj.layers[0](visual), 2)
        return (
            self.norm_img(visual) * self.tf_scale * torch.exp(-((1 - agreement[..., None]) ** 2) / 2 / self.tf_sigma**2)
        )


class Bank(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("embed", torch.randn(2048, 768))
        self.register_buffer("embed_avg", torch.zeros(2048, 768))
        self.register_buffer("cluster_size", torch.zeros(2048))
        self.register_buffer("cluster_sum", torch.zeros(2048))

    def forward(self, queries: Tensor) -> Tensor:
        queries = queries.float()
        with torch.no_grad(), torch.autocast(queries.device.type, enabled=False):
            index = (self.embed.square().sum(1) - 2 * queries @ self.embed.T).argmin(1)
            if self.training:
                counts = queries.new_zeros(2048).index_add(0, index, queries.new_ones(len(index)))
                self.cluster_sum.add_(counts)
                self.cluster_size.mul_(0.4).add_(0.6 * counts)
                self.embed_avg.mul_(0.4).add_(0.6 * torch.zeros_like(self.embed).index_add(0, index, queries))
                total = self.cluster_size.sum()
                self.embed.copy_(self.embed_avg / (total * (self.cluster_size + 1e-5) / (total + 2048e-5))[:, None])
        return queries + (self.embed[index] - queries).detach()


class Inheritor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_head, self.conv_tail = nn.Conv2d(WIDTH, 768, 1, bias=False), nn.Conv2d(768, WIDTH, 1, bias=False)
        self.prototype, self.pos_line, self.gate_fc = Bank(), nn.Linear(768, 768), nn.Conv2d(1536, 2, 1, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        cells = self.conv_head(tokens.transpose(1, 2).unflatten(2, (SIDE, SIDE)))
        nearest = self.pos_line(self.prototype(cells.reshape(-1, 768))).view(-1, SIDE, SIDE, 768).permute(0, 3, 1, 2)
        shares = self.gate_fc(torch.cat([nearest, cells], 1)).softmax(1)
        return self.conv_tail(nearest * shares[:, :1] + cells * shares[:, 1:]).flatten(2).transpose(1, 2)


class TransCP(nn.Module):
    """Unless `tuned`, it runs its text encoder twice and leaves attention unfused, as the released code does."""

    def __init__(self, tuned: bool, dropout: float = 0.1) -> None:
        super().__init__()
        parts = list(resnet50(norm_layer=FrozenBatchNorm2d).named_children())[:-2]
        self.backbone = nn.ModuleList([group(body=group(**dict(parts)))])
        for _, part in parts[:5]:
            part.requires_grad_(False)
        self.input_proj = nn.Conv2d(2048, WIDTH, 1)
        self.trans_encoder = six_layers(dropout, tuned)
        attention = "sdpa" if tuned else "eager"
        self.bert = BertModel(
            BertConfig(hidden_dropout_prob=dropout, attention_probs_dropout_prob=dropout, attn_implementation=attention)
        )
        self.bert_proj, self.lstm_proj = nn.Linear(768, WIDTH), nn.Linear(768, WIDTH)
        gru = nn.GRU(768, 512, batch_first=True, bidirectional=True)
        self.textmodel = group(lstm=gru, sub_attn=group(fc=nn.Linear(1024, 1)))
        self.bbox_regression = group(
            layer=group(
                extra_encoder_layers=nn.ModuleList([Disentangler(dropout, tuned)]), prototypelearner=Inheritor()
            ),
            v_transformer=six_layers(0, tuned),
            v_pos_embed=nn.Embedding(1 + SIDE**2, WIDTH),
            reg_token=nn.Embedding(1, WIDTH),
            norm=nn.LayerNorm(WIDTH),
        )
        self.bbox_embed = linears(WIDTH, WIDTH, WIDTH, 4)
        self.register_buffer("position", sine_positions(), persistent=False)
        self.tuned = tuned

    def load(self, weights: dict[str, Tensor]) -> None:
        self.load_state_dict({name: value for name, value in weights.items() if not any(u in name for u in UNUSED)})

    def encode_text(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        text = self.bert(ids, attention_mask=ids != 0).last_hidden_state
        scores = self.textmodel.sub_attn.fc(self.textmodel.lstm(text)[0])
        return text, (scores.masked_fill(ids[..., None] == 0, -math.inf).softmax(1) * text).sum(1)

    def forward(self, images: Tensor, ids: Tensor) -> Tensor:
        """Returns centre x, centre y, width and height, [B, 4]."""
        for part in self.backbone[0].body.values():
            images = part(images)
        visual = encode(self.trans_encoder, self.input_proj(images).flatten(2).transpose(1, 2), self.position)
        text, phrase = self.encode_text(ids)
        if not self.tuned:
            self.encode_text(ids)
        head = self.bbox_regression
        disentangled = head.layer.extra_encoder_layers[0](visual, self.bert_proj(text), ids != 0)
        fused = head.layer.prototypelearner(disentangled).tanh() * self.lstm_proj(phrase).tanh()[:, None]
        tokens = torch.cat([head.reg_token.weight.expand(len(fused), 1, -1), fused], 1)
        summary = head.norm(encode(head.v_transformer, tokens, head.v_pos_embed.weight)[:, 0])
        first, second, last = self.bbox_embed.layers
        return last(second(first(summary).relu()).relu()).float().sigmoid()


def box_loss(boxes: Tensor, targets: Tensor) -> Tensor:
    corners = [box_convert(each, "cxcywh", "xyxy") for each in (boxes, targets)]
    return 5 * (boxes - targets).abs().sum(1).mean() + 2 * generalized_box_iou_loss(*corners, reduction="mean")
