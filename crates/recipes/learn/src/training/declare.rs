//! What the declarations of the predictor, ranker, tagger, topic model and writer have in common.

/// Defines a model's declaration: the keys `version`, `model` and `seed`, and then its own, each with its default.
///
/// This is a macro because a shared struct would need `#[serde(flatten)]`, which cannot refuse unknown keys and
/// loses the line numbers in errors.
macro_rules! declare {
    (
        model = $model:ident, schema = $schema:literal;
        pub struct $name:ident {
            $($(#[$($attribute:tt)*])* $visibility:vis $field:ident: $type:ty = $default:expr,)*
        }
    ) => {
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            version: docket_base::document::VersionOne,
            #[schemars(extend("const" = $model))]
            model: String,
            pub(super) seed: u32,
            $($(#[$($attribute)*])* $visibility $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    version: Default::default(),
                    model: $model.into(),
                    seed: $crate::random::DEFAULT_SEED,
                    $($field: $default,)*
                }
            }
        }

        impl docket_base::Document for $name {
            const SCHEMA: &'static str = $schema;
        }
    };
}

pub(crate) use declare;
