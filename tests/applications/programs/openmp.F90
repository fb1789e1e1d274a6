! OpenMP offload in Fortran. Each argument names a region to run.

! The compiler keeps an array in registers only where every index is a constant.
#define TEN(DO, n) DO(n); DO(n+1); DO(n+2); DO(n+3); DO(n+4); DO(n+5); DO(n+6); DO(n+7); DO(n+8); DO(n+9)
#define FIFTY(DO, n) TEN(DO, n); TEN(DO, n+10); TEN(DO, n+20); TEN(DO, n+30); TEN(DO, n+40)
#define LOAD(k) own(k) = cells(k, i)
#define REACT(k) own(k) = own(k) * own(mod(k+3, species)+1) + rate * own(mod(k+7, species)+1)
#define STORE(k) cells(k, i) = own(k)

module physics
  implicit none
  integer, parameter :: species = 150, items = 4096
  real :: rates(2) = [0.5, 0.25]
  !$omp declare target(rates)
contains
  subroutine plain(cells, steps)
    real, intent(inout) :: cells(species, items)
    integer, value :: steps
    real :: own(species), rate
    integer :: i, step
    !$omp target teams distribute parallel do private(own, rate, step)
    do i = 1, items
      rate = rates(1)
#include "reaction.inc"
    end do
  end subroutine

  subroutine total(cells, steps)
    real, intent(inout) :: cells(species, items)
    integer, value :: steps
    real :: own(species), rate, sum
    integer :: i, step
    sum = 0
    !$omp target teams distribute parallel do private(own, rate, step) reduction(+:sum)
    do i = 1, items
      rate = 0.25
#include "reaction.inc"
      sum = sum + own(1)
    end do
  end subroutine
end module

program chemistry
  use physics
  implicit none
  real, allocatable :: cells(:, :)
  character(16) :: region
  integer :: i
  allocate (cells(species, items), source=1.0)
  do i = 1, command_argument_count()
    call get_command_argument(i, region)
    if (region == 'loop') call plain(cells, i)
    if (region == 'reduction') call total(cells, i)
    print '(2a)', 'ran ', trim(region)
  end do
  ! The compiler names the regions of a main program and of its own procedures in other ways.
  !$omp target map(cells)
  cells(1, 1) = gamma(cells(1, 1))
  !$omp end target
  call finish
contains
  subroutine finish
    !$omp target map(cells)
    cells(2, 1) = 0
    !$omp end target
    print '(a)', 'done'
  end subroutine
end program
