//! Values on their way into a statement.

use model::Timestamp;
use serde::Serialize;

/// A null keeps its type, because PostgreSQL needs it to plan the statement.
#[derive(Clone, Debug)]
pub enum Value {
    Integer(Option<i64>),
    Real(Option<f64>),
    Boolean(Option<bool>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

/// A value stored as JSON text.
#[derive(Clone, Debug)]
pub struct Json<T>(pub T);

/// An enum without fields, stored as the name that serde gives its variant.
#[derive(Clone, Copy, Debug)]
pub struct Named<T>(pub T);

pub trait Bind {
    const NULL: Value;
    fn value(&self) -> Value;
}

macro_rules! bind {
    ($variant:ident: $($type:ty),+ => |$this:ident| $convert:expr) => {$(
        impl Bind for $type {
            const NULL: Value = Value::$variant(None);
            fn value(&self) -> Value {
                let $this = self;
                Value::$variant(Some($convert))
            }
        }
    )+};
}

bind!(Integer: i64 => |number| *number);
bind!(Integer: i32, u32, u16, u8 => |number| i64::from(*number));
bind!(Integer: u64, usize => |number| i64::try_from(*number).unwrap_or(i64::MAX));
bind!(Integer: Timestamp => |time| time.millis());
bind!(Real: f64 => |number| *number);
bind!(Boolean: bool => |flag| *flag);
// PostgreSQL cannot hold NUL in text.
bind!(Text: &str, String, &String => |text| text.replace('\0', "\u{fffd}"));
bind!(Bytes: &[u8], Vec<u8>, &Vec<u8> => |bytes| bytes.to_vec());

macro_rules! bind_ids {
    ($($id:ident,)+) => { bind!(Integer: $(model::id::$id),+ => |id| id.0); };
}
model::with_id_types!(bind_ids);

impl<T: Bind> Bind for Option<T> {
    const NULL: Value = T::NULL;
    fn value(&self) -> Value {
        self.as_ref().map_or(T::NULL, T::value)
    }
}

impl<T: Serialize> Bind for Json<T> {
    const NULL: Value = Value::Text(None);
    fn value(&self) -> Value {
        Value::Text(Some(serde_json::to_string(&self.0).expect("stored types serialise to JSON")))
    }
}

impl<T: Serialize> Bind for Named<T> {
    const NULL: Value = Value::Text(None);
    fn value(&self) -> Value {
        match serde_json::to_value(&self.0) {
            Ok(serde_json::Value::String(name)) => Value::Text(Some(name)),
            _ => panic!("only enums without fields are stored by name"),
        }
    }
}

/// A tuple that fills one row of `$rows`.
pub trait BindRow {
    const WIDTH: usize;
    fn push_to(&self, values: &mut Vec<Value>);
}

macro_rules! bind_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Bind, $($rest: Bind),*> BindRow for ($first, $($rest,)*) {
            const WIDTH: usize = [stringify!($first), $(stringify!($rest)),*].len();
            #[expect(non_snake_case, reason = "the type names double as variable names")]
            fn push_to(&self, values: &mut Vec<Value>) {
                let ($first, $($rest,)*) = self;
                values.extend([$first.value(), $($rest.value()),*]);
            }
        }
        bind_tuples!($($rest)*);
    };
}
bind_tuples!(A B C D E F G H I J K L);
