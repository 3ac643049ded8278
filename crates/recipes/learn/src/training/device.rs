//! Where training runs: burn-wgpu on a GPU, or burn-flex on the CPU.

use burn::prelude::{Device, DeviceKind};
use burn::tensor::wgpu::wgpu::DeviceType;
use docket_base::{Error, Result};
use docket_receipt::facts::TrainingDevice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeviceChoice {
    /// A real GPU, or else the CPU.
    Auto,
    Cpu,
    /// A real GPU, or else a software adapter.
    Gpu,
}

pub struct Hardware {
    pub(crate) device: Device,
    pub description: TrainingDevice,
}

impl Hardware {
    pub fn choose(choice: DeviceChoice) -> Result<Self> {
        let real = || {
            let kinds = [DeviceKind::DiscreteGpu(0), DeviceKind::IntegratedGpu(0), DeviceKind::VirtualGpu(0)];
            kinds.into_iter().filter_map(Self::adapter).find(|hardware| !hardware.is_software())
        };
        match choice {
            DeviceChoice::Cpu => Ok(Self::cpu()),
            DeviceChoice::Auto => Ok(real().unwrap_or_else(Self::cpu)),
            DeviceChoice::Gpu => real().or_else(|| Self::adapter(DeviceKind::Cpu)).ok_or_else(|| {
                Error::unfinished(
                    "no GPU answers through Vulkan, Metal or DX12",
                    "install its driver, or use --device cpu",
                )
            }),
        }
    }

    pub fn is_software(&self) -> bool {
        self.description.kind == "software-gpu"
    }

    fn cpu() -> Self {
        let name = format!("{}, {} threads", std::env::consts::ARCH, rayon::current_num_threads());
        Self { device: Device::flex(), description: TrainingDevice { kind: "cpu".into(), name } }
    }

    fn adapter(kind: DeviceKind) -> Option<Self> {
        let (device, setup) = Device::wgpu_options().device_kind(kind).init_with_setup().ok()?;
        let adapter = setup.adapter.get_info();
        let kind = if adapter.device_type == DeviceType::Cpu { "software-gpu" } else { "gpu" };
        let name = format!("{}, {}", adapter.name, adapter.backend);
        Some(Self { device, description: TrainingDevice { kind: kind.into(), name } })
    }
}
