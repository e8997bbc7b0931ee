// Calls outer > middle > leaf, through a generic function and a trait.
trait Work {
    fn leaf(&mut self);
}

struct Counter(u64);

impl Work for Counter {
    #[inline(never)]
    fn leaf(&mut self) {
        for i in 0..100_000 {
            let next = self.0.wrapping_mul(31).wrapping_add(i);
            unsafe { std::ptr::write_volatile(&mut self.0, next) };
        }
    }
}

#[inline(never)]
fn middle<T: Work>(work: &mut T) {
    work.leaf();
    work.leaf();
    unsafe { std::ptr::read_volatile(&0) };
}

#[inline(never)]
fn outer() -> u64 {
    let mut counter = Counter(1);
    for _ in 0..400 {
        middle(&mut counter);
    }
    counter.0
}

fn main() {
    println!("{}", outer());
}
