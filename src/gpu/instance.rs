//! The loader, the instance and the validation layer.

use anyhow::{Context, Result, ensure};
use ash::{ext, khr, vk};
use raw_window_handle::RawDisplayHandle;
use std::ffi::{CStr, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
/// On X11 a window can be resized between the query of its size and the swapchain's creation.
const RESIZE_RACE: [&CStr; 2] =
    [c"VUID-VkSwapchainCreateInfoKHR-imageExtent-01274", c"VUID-VkSwapchainCreateInfoKHR-pNext-07781"];
pub(super) const DRIVER_CURE: &str = if cfg!(target_os = "macos") {
    "install MoltenVK and the loader (`brew install molten-vk vulkan-loader`), or the Vulkan SDK"
} else if cfg!(windows) {
    "install your graphics card's latest driver, which includes Vulkan"
} else {
    "install your graphics card's Vulkan driver and the loader (on Debian, mesa-vulkan-drivers and libvulkan1, which also work with no card)"
};
/// Where the loader may lie on macOS, beside the places that the system searches.
const MACOS_LOADERS: [&str; 2] = ["/opt/homebrew/lib/libvulkan.dylib", "/usr/local/lib/libvulkan.dylib"];

static MESSAGES: AtomicUsize = AtomicUsize::new(0);

static FIRST_MESSAGES: parking_lot::Mutex<Vec<String>> = parking_lot::Mutex::new(Vec::new());
const MESSAGES_KEPT: usize = 20;

pub fn first_validation_messages() -> Vec<String> {
    FIRST_MESSAGES.lock().clone()
}

/// How many warnings and errors the validation layer has reported in this process.
pub fn validation_messages() -> usize {
    MESSAGES.load(Relaxed)
}

pub struct Instance {
    pub raw: ash::Instance,
    pub entry: ash::Entry,
    pub has_debug_utils: bool,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
}

impl Instance {
    pub fn new(display: Option<RawDisplayHandle>, validate: bool) -> Result<Arc<Self>> {
        let elsewhere = if cfg!(target_os = "macos") { MACOS_LOADERS.iter() } else { [].iter() };
        // SAFETY: the Vulkan loader is trusted to initialise soundly, and the entry outlives all that comes from it.
        let entry =
            unsafe { elsewhere.fold(ash::Entry::load(), |entry, path| entry.or_else(|_| ash::Entry::load_from(path))) };
        let entry = entry.with_context(|| format!("the Vulkan loader is missing; {DRIVER_CURE}"))?;
        // SAFETY: these two only read lists.
        let (offered, layers) = unsafe {
            (entry.enumerate_instance_extension_properties(None)?, entry.enumerate_instance_layer_properties()?)
        };
        let offers = |name: &CStr| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        let has_layer = layers.iter().any(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER));
        ensure!(
            has_layer || !validate,
            "`--validate` needs the Khronos validation layer; install it (on Debian, vulkan-validationlayers)"
        );

        let mut extensions =
            display.map(ash_window::enumerate_required_extensions).transpose()?.unwrap_or_default().to_vec();
        let has_debug_utils = validate || offers(ext::debug_utils::NAME);
        let portable = offers(khr::portability_enumeration::NAME);
        let optional = [
            (has_debug_utils, ext::debug_utils::NAME),
            (portable, khr::portability_enumeration::NAME),
            (validate, ext::validation_features::NAME),
        ];
        extensions.extend(optional.into_iter().filter(|(wanted, _)| *wanted).map(|(_, name)| name.as_ptr()));
        let application = vk::ApplicationInfo::default().application_name(c"Orogen").api_version(vk::API_VERSION_1_2);
        let layer = [VALIDATION_LAYER.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let mut info =
            vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
        if portable {
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        if validate {
            info = info.enabled_layer_names(&layer).push_next(&mut features);
        }
        // SAFETY: `info` and all that it points to are alive for the call.
        let raw = unsafe { entry.create_instance(&info, None) }.with_context(|| {
            format!(
                "there is no Vulkan driver{}; {DRIVER_CURE}",
                if display.is_some() { " for this display" } else { "" }
            )
        })?;
        let mut instance = Self { raw, entry, has_debug_utils, messenger: None };
        if validate {
            use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::WARNING | Severity::ERROR)
                .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
                .pfn_user_callback(Some(report));
            // SAFETY: the extension was enabled above, and `Drop` destroys the messenger before the instance.
            instance.messenger = Some(unsafe { instance.debug_utils().create_debug_utils_messenger(&info, None) }?);
        }
        Ok(Arc::new(instance))
    }

    fn debug_utils(&self) -> ext::debug_utils::Instance {
        ext::debug_utils::Instance::new(&self.entry, &self.raw)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: devices and surfaces hold this instance alive, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                self.debug_utils().destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

unsafe extern "system" fn report(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, with terminated strings, for the length of the call.
    let (id, message) = unsafe { ((*data).message_id_name_as_c_str(), (*data).message_as_c_str()) };
    if id.is_none_or(|id| !RESIZE_RACE.contains(&id)) {
        let message = message.unwrap_or_default().to_string_lossy();
        crate::say!("validation: {message}");
        if MESSAGES.fetch_add(1, Relaxed) < MESSAGES_KEPT {
            FIRST_MESSAGES.lock().push(message.into());
        }
    }
    vk::FALSE
}
