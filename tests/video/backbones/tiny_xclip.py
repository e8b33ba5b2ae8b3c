"""A small X-CLIP with random weights, under transformers' names, and inputs for it."""

import numpy as np

WORDS = ["<pad>", "a", "dog", "jumps", "sleeps", "far", "<s>", "</s>"]
SENTENCES = ["a dog jumps far", "a dog sleeps", "dog"]
IDS = [[6, 1, 2, 3, 5, 7], [6, 1, 2, 4, 7, 0], [6, 2, 7, 0, 0, 0]]
WIDTH, OUT = 64, 128


def pictures():
    """Two clips of coloured squares. The second is the first, backwards."""
    squares = np.random.RandomState(0).randint(0, 256, (8, 14, 14, 3), np.uint8)
    clip = squares.repeat(16, axis=1).repeat(16, axis=2)
    return np.stack([clip, clip[::-1]])


def tensors():
    shapes = {
        "logit_scale": (),
        "vision_model.embeddings.class_embedding": (WIDTH,),
        "vision_model.embeddings.patch_embedding.weight": (WIDTH, 3, 32, 32),
        "vision_model.embeddings.position_embedding.weight": (50, WIDTH),
        "text_model.embeddings.token_embedding.weight": (12, WIDTH),
        "text_model.embeddings.position_embedding.weight": (77, WIDTH),
        "visual_projection.weight": (OUT, WIDTH),
        "text_projection.weight": (OUT, WIDTH),
        "prompts_visual_projection": (WIDTH, OUT),
        "prompts_generator.alpha": (OUT,),
        "mit.position_embedding": (1, 8, OUT),
    }

    def add(at, **layers):
        for name, shape in layers.items():
            layer = f"{at}{name}".replace("__", ".")
            shapes.update({f"{layer}.weight": shape, f"{layer}.bias": shape[:1]})

    def attention(at, width):
        add(at, **{f"{name}_proj": (width, width) for name in ("q", "k", "v", "out")})

    def block(at, width):
        attention(f"{at}self_attn.", width)
        add(at, layer_norm1=(width,), layer_norm2=(width,))
        add(at, mlp__fc1=(32, width), mlp__fc2=(width, 32))

    add("vision_model.", pre_layernorm=(WIDTH,), post_layernorm=(WIDTH,))
    add("", text_model__final_layer_norm=(WIDTH,), prompts_visual_layernorm=(WIDTH,))
    add("prompts_generator.", layernorm=(OUT,))
    block("mit.encoder.layers.0.", OUT)
    for n in range(2):
        block(f"text_model.encoder.layers.{n}.", WIDTH)
        block(at := f"vision_model.encoder.layers.{n}.", WIDTH)
        attention(f"{at}message_attn.", WIDTH)
        add(at, message_fc=(WIDTH, WIDTH), message_ln=(WIDTH,))
        at = f"prompts_generator.decoder.{n}."
        add(at, norm1=(OUT,), norm3=(OUT,), cross_attn__proj=(OUT, OUT))
        add(at, mlp__0=(4 * OUT, OUT), mlp__3=(OUT, 4 * OUT))
        shapes |= {f"{at}cross_attn.{name}_proj.weight": (OUT, OUT) for name in "qkv"}
    random = np.random.RandomState(1)  # Its stream is the same in every NumPy.
    found = {}
    for name, shape in sorted(shapes.items()):
        scale = 1 if name.startswith("mit.position") else np.prod(shape[1:]) ** -0.5
        scale = 0.1 if name.endswith("bias") else scale
        found[name] = np.asarray(scale * random.standard_normal(shape), np.float32)
    return found | {"logit_scale": np.array(3, np.float32)}
