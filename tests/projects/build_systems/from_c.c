void announce_(const int *);

int main(void) {
    int side = 8;
    announce_(&side);
}
