! Keeps every species of cell i live around a loop.
FIFTY(LOAD, 1)
FIFTY(LOAD, 51)
FIFTY(LOAD, 101)
do step = 1, steps
  FIFTY(REACT, 1)
  FIFTY(REACT, 51)
  FIFTY(REACT, 101)
end do
FIFTY(STORE, 1)
FIFTY(STORE, 51)
FIFTY(STORE, 101)
