//! Values as bytes, for the processes of a cluster to pass between them. It is never saved.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::runtime::interrupt::halt;

pub trait Wire: Serialize + DeserializeOwned {
    fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).unwrap_or_else(|error| garbled(error))
    }

    /// Any bytes that follow the value are ignored.
    fn from_bytes(bytes: &[u8]) -> Self {
        postcard::from_bytes(bytes).unwrap_or_else(|error| garbled(error))
    }
}

impl<T: Serialize + DeserializeOwned> Wire for T {}

fn garbled(error: postcard::Error) -> ! {
    halt(Error::Invalid(format!(
        "a message is garbled ({error}); does every worker have the same cartrs?"
    )))
}
