//! A module's parameters as safetensors, each named by its path of fields.

use std::collections::BTreeMap;
use std::path::Path;

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::prelude::*;
use docket_base::{Error, IoContext, Result, output};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::layers::{floats, to_host};

/// Shapes and values by name, on the host.
#[derive(Clone, Default, PartialEq)]
pub struct Checkpoint(pub BTreeMap<String, (Vec<usize>, Vec<f32>)>);

impl Checkpoint {
    /// The names start with `root`.
    pub fn of(module: &impl Module, root: &str) -> Result<Self> {
        let mut collector = Collector { path: vec![root.to_owned()], tensors: Vec::new() };
        module.visit(&mut collector);
        let tensors = collector.tensors.into_iter().map(|(name, shape, values)| Ok((name, (shape, values?))));
        tensors.collect::<Result<_>>().map(Self)
    }

    pub fn parameters(&self) -> u64 {
        self.0.values().map(|(_, values)| values.len() as u64).sum()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let views = self.0.iter().map(|(name, (shape, values))| {
            (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).expect("shapes fit values"))
        });
        safetensors::serialize(views, None).expect("the header is small")
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        output::create(path, self.to_bytes())
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&std::fs::read(path).reading(path)?, path)
    }

    /// `path` names the file in errors.
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let tensor = |(name, view): (&str, TensorView)| {
            Ok((name.to_owned(), (view.shape().to_vec(), finite_values(name, &view, path)?)))
        };
        SafeTensors::deserialize(bytes).reading(path)?.iter().map(tensor).collect::<Result<_>>().map(Self)
    }

    /// Fails unless the names and shapes are exactly those of `expected`.
    pub fn check_layout(&self, expected: &Self, path: &Path) -> Result<()> {
        for name in expected.0.keys().chain(self.0.keys()) {
            let fault = match (self.0.get(name), expected.0.get(name)) {
                (Some((shape, _)), Some((wanted, _))) if shape == wanted => continue,
                (Some((shape, _)), Some((wanted, _))) => format!("{name} has the shape {shape:?}, not {wanted:?}"),
                (None, _) => format!("{name} is missing"),
                (_, None) => format!("{name} is no part of the model"),
            };
            return Err(weights_error(path, fault));
        }
        Ok(())
    }

    /// Gives `module` these values. `path` names their file in errors.
    pub fn fill<M: Module>(self, module: M, root: &str, path: &Path) -> Result<M> {
        self.check_layout(&Self::of(&module, root)?, path)?;
        Ok(module.map(&mut Filler { path: vec![root.to_owned()], checkpoint: self }))
    }
}

/// A file's tensors, taken one by one. Those that nobody asks for may be anything.
pub struct TensorFile<'a> {
    tensors: SafeTensors<'a>,
    path: &'a Path,
}

impl<'a> TensorFile<'a> {
    /// `path` names the file in errors.
    pub fn new(bytes: &'a [u8], path: &'a Path) -> Result<Self> {
        Ok(Self { tensors: SafeTensors::deserialize(bytes).reading(path)?, path })
    }

    pub fn get<const D: usize>(&self, name: &str, shape: [usize; D], device: &Device) -> Result<Tensor<D>> {
        let view = self.tensors.tensor(name).ok().filter(|view| view.shape() == shape);
        let view = view.ok_or_else(|| weights_error(self.path, format!("it has no {name} of the shape {shape:?}")))?;
        Ok(floats(finite_values(name, &view, self.path)?, shape, device))
    }
}

fn finite_values(name: &str, view: &TensorView, path: &Path) -> Result<Vec<f32>> {
    let values: Vec<f32> = bytemuck::pod_collect_to_vec(view.data());
    // Not `all`, whose early exit keeps the loop from being vectorised.
    if view.dtype() != Dtype::F32 || !values.iter().fold(true, |sound, value| sound & value.is_finite()) {
        return Err(weights_error(path, format!("{name} is not all finite 32-bit floats")));
    }
    Ok(values)
}

pub fn weights_error(path: &Path, fault: String) -> Error {
    Error::input(format!("{}: {fault}", path.display()), "use the weights and the config that were saved together")
}

struct Collector {
    path: Vec<String>,
    tensors: Vec<(String, Vec<usize>, Result<Vec<f32>>)>,
}

impl ModuleVisitor for Collector {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.tensors.push((self.path.join("."), param.val().dims().to_vec(), to_host(param.val())));
    }
}

struct Filler {
    path: Vec<String>,
    checkpoint: Checkpoint,
}

impl ModuleMapper for Filler {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let (_, values) = self.checkpoint.0.remove(&self.path.join(".")).expect("the layout was checked");
        Param::from_tensor(floats(values, param.val().dims(), &param.val().device()))
    }

    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }
}
