//! A T5's sizes, under the keys of a `transformers` config.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Architecture {
    #[schemars(extend("const" = "t5"))]
    model_type: String,
    #[schemars(range(min = 3, max = 1_000_000))]
    pub vocab_size: usize,
    #[schemars(range(min = 2, max = 4096))]
    pub d_model: usize,
    #[schemars(range(min = 2, max = 512))]
    pub d_kv: usize,
    #[schemars(range(min = 2, max = 65_536))]
    pub d_ff: usize,
    #[schemars(range(min = 1, max = 128))]
    pub num_heads: usize,
    #[schemars(range(min = 1, max = 48))]
    pub num_layers: usize,
    /// Left out, as many as the encoder has.
    #[schemars(range(min = 1, max = 48))]
    pub num_decoder_layers: Option<usize>,
    #[schemars(range(min = 4, max = 64))]
    pub relative_attention_num_buckets: usize,
    #[schemars(range(min = 64))]
    relative_attention_max_distance: u32,
    #[schemars(range(min = 1e-12, max = 1.0))]
    pub layer_norm_epsilon: f64,
    /// Later T5s gate this layer, and do not tie their embeddings.
    #[schemars(extend("const" = "relu"))]
    feed_forward_proj: String,
    #[schemars(extend("const" = true))]
    tie_word_embeddings: bool,
    #[schemars(extend("const" = 0))]
    decoder_start_token_id: u32,
    #[schemars(extend("const" = 1))]
    eos_token_id: u32,
}

/// What `transformers` assumes of a key that is left out.
impl Default for Architecture {
    fn default() -> Self {
        Self {
            model_type: "t5".into(),
            vocab_size: 32_128,
            d_model: 512,
            d_kv: 64,
            d_ff: 2048,
            num_heads: 8,
            num_layers: 6,
            num_decoder_layers: None,
            relative_attention_num_buckets: 32,
            relative_attention_max_distance: 128,
            layer_norm_epsilon: 1e-6,
            feed_forward_proj: "relu".into(),
            tie_word_embeddings: true,
            decoder_start_token_id: 0,
            eos_token_id: 1,
        }
    }
}

impl docket_base::Document for Architecture {
    const SCHEMA: &'static str = "t5-architecture.v1";
}

impl Architecture {
    pub fn decoder_layers(&self) -> usize {
        self.num_decoder_layers.unwrap_or(self.num_layers)
    }

    /// The class of a key that stands `offset` places after its query: exact when near, on a log scale when far.
    pub fn bucket(&self, offset: isize, looks_back_only: bool) -> usize {
        let buckets = self.relative_attention_num_buckets / if looks_back_only { 1 } else { 2 };
        let distance = offset.unsigned_abs();
        let exact = buckets / 2;
        let side = if offset > 0 { buckets } else { 0 };
        if distance < exact {
            return side + distance;
        }
        // Some distances fall on a boundary, where no machine's rounding may decide.
        let reach = f64::from(self.relative_attention_max_distance) / exact as f64;
        let far = (distance as f64 / exact as f64).log(reach) * (buckets - exact) as f64 + 1e-9;
        side + (exact + far as usize).min(buckets - 1)
    }
}

#[test]
fn offsets_fall_in_the_buckets_of_transformers() {
    let buckets = |offsets: [isize; 8], back| offsets.map(|offset| Architecture::default().bucket(offset, back));
    assert_eq!(buckets([0, -7, -8, -16, -64, -500, 1, 32], false), [0, 7, 8, 10, 14, 15, 17, 28]);
    assert_eq!(buckets([0, -15, -16, -19, -32, -64, -113, -500], true), [0, 15, 16, 17, 21, 26, 31, 31]);
}
