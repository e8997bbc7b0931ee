//! Touches each new page once, through one field. See pages.h.
use std::hint::black_box;

extern "C" {
    fn mmap(at: usize, size: usize, access: i32, flags: i32, fd: i32, offset: i64) -> *mut u8;
    fn prctl(option: i32, value: u64, a: u64, b: u64, c: u64) -> i32;
}

#[repr(C)]
pub struct Entry {
    day: u32,
    amount: u64,
}

#[repr(C, align(4096))]
pub struct Account {
    id: u64,
    balance: u64,
    history: [Entry; 6],
    next: Option<&'static mut Account>,
}

#[repr(C)]
pub struct Slot<T> {
    key: u64,
    value: T,
}

#[repr(u64, align(4096))]
pub enum Shape {
    Dot,
    Circle { radius: f64 },
    Oblong { width: f64, height: f64 },
}

fn fresh<T>(count: usize) -> &'static mut [T] {
    const PRIVATE_AND_ANONYMOUS: i32 = 0x22;
    unsafe {
        let pages = mmap(0, count * 4096, 3, PRIVATE_AND_ANONYMOUS, -1, 0);
        std::slice::from_raw_parts_mut(pages.cast(), black_box(count))
    }
}

#[inline(never)]
fn total(accounts: &[Account]) -> u64 {
    accounts.iter().map(|account| account.balance).sum()
}

// LLVM turns the iterator's pointer into an offset, and still describes that as the pointer.
#[inline(never)]
fn area(shapes: &[Shape]) -> f64 {
    let mut sum = 0.0;
    for shape in shapes {
        sum += match shape {
            Shape::Dot => 0.0,
            Shape::Circle { radius } => radius * radius,
            Shape::Oblong { width, height } => width * height,
        };
    }
    sum
}

#[inline(never)]
fn number(accounts: &mut Vec<Account>) {
    for index in 0..accounts.len() {
        accounts[index].id = index as u64;
    }
}

#[inline(never)]
fn pay(account: &mut Account, when: usize) {
    if let Some(next) = &mut account.next {
        next.history[when].amount = 1;
    }
}

#[inline(never)]
fn put<T>(slot: &mut Slot<T>, value: T) {
    slot.value = value;
}

fn main() {
    const PR_SET_THP_DISABLE: i32 = 41;
    unsafe { prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) };
    black_box(total(black_box(fresh(67))));
    black_box(area(black_box(fresh(43))));
    let pages = fresh::<Account>(59);
    let mut accounts = unsafe { Vec::from_raw_parts(pages.as_mut_ptr(), pages.len(), pages.len()) };
    // Through pointers, or the compiler would pass their fields, and describe nothing.
    black_box(number as fn(_))(&mut accounts);
    for when in 0..53usize {
        accounts[0].next = Some(&mut fresh(1)[0]);
        black_box(pay as fn(_, _))(&mut accounts[0], when % 6);
    }
    put(black_box(&mut Slot { key: 0, value: 0u32 }), black_box(1));
    for value in 0..47u32 {
        put(black_box(&mut fresh(1)[0]), black_box(value));
    }
    std::mem::forget(accounts);
}
